import warnings

import pytest

import isalab
from isalab import IsalabError
from isalab.catalog.bundled import load_rows


def test_a_published_peak_is_met_or_given_in_a_warning():
    missed = set()
    for row in load_rows("published_peaks"):
        if row["engine"] != "matrix" or (row["device"].startswith("MI2") and row["dtype"] == "int4"):
            continue
        with warnings.catch_warnings(record=True, action="always") as caught:
            computed = isalab.peak(
                row["device"], row["dtype"], row["sparse"] == "true", row["accumulator"] or None
            )
        published = float(row["tflops"])
        if computed != pytest.approx(published, rel=0.015):
            assert f"the published peak is {published:g}" in str(caught[0].message)
            missed.add(row["device"])
    assert missed == {"MI308X"}
    assert round(isalab.peak("H100 PCIe", "bf16")) == 756


def test_every_deviation_has_its_cause():
    deviating = isalab.peaks().query("abs(deviation) > 0.01")
    assert len(deviating) == 4
    assert deviating["note"].str.startswith("The published figure").all()


def test_question_4_bf16_peak_of_mi300x_with_its_sum():
    assert isalab.peak("MI300X", "bf16") == pytest.approx(2048 * 304 * 2.1e-3)
    formula = isalab.peaks("mi300x", "bf16", sparse=False)["formula"].item()
    assert formula == "2048 ops per CU and clock × 304 CUs × 2.1 GHz = 1307.4 TFLOPS"


def test_the_accumulator_matters_on_geforce():
    assert isalab.peak("RTX 4090", "fp16", accumulator="f16") == 2 * isalab.peak("RTX 4090", "fp16")


def test_a_peak_that_no_instruction_reaches_comes_with_a_warning():
    with pytest.warns(isalab.IsalabWarning, match="no sparse instruction takes xf32"):
        assert isalab.peak("MI300X", "tf32", sparse=True) == pytest.approx(1307.4, abs=0.1)


def test_older_shapes_run_at_half_the_peak_on_cdna4():
    rates = isalab.peaks("MI355X", "fp16", by="instruction").set_index("instruction")["tflops"]
    assert (
        rates["v_mfma_f32_16x16x16_f16"] * 2
        == rates["v_mfma_f32_16x16x32_f16"]
        == isalab.peak("MI355X", "fp16")
    )


def test_unknown_power_gives_an_unknown_efficiency():
    assert isalab.peaks("MI455X")["tflops_per_watt"].isna().all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("MI999X", "bf16"), "Unknown device"),
        (("MI355X", "tf32"), "no dense tf32 matrix instruction"),
        (("MI250X", "int4"), "CDNA2 has no int4 MFMA"),
        (("MI250X", "fp16", True), "no sparse fp16"),
        (("RX 6900 XT", "fp16"), "no matrix instructions"),
        (("T4", "bf16"), "no known dense bf16"),
        (("MI300X", "f8E4M3FN"), "FP8 is FNUZ, not OCP"),
        (("MI300X", "fp16", False, "fp16"), "accumulates in fp16"),
        (("MI300X", "fp17"), "Unknown type"),
    ],
)
def test_what_a_device_lacks_is_an_error(arguments, message):
    with pytest.raises(IsalabError, match=message):
        isalab.peak(*arguments)


@pytest.mark.parametrize("function", [isalab.peak, isalab.peaks])
def test_text_is_no_truth_value(function):
    with pytest.raises(isalab.IsalabError, match="sparse must be True or False"):
        function("MI300X", "fp16", sparse="false")


def test_nvfp4_runs_at_the_rate_of_fp4():
    assert isalab.peak("RTX 5090", "nvfp4") == isalab.peak("RTX 5090", "fp4")
