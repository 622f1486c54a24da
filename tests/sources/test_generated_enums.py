import pandas as pd
import pytest

import isalab


def test_gives_the_values_and_texts_of_the_td_file(shared):
    def table(name):
        frame = isalab.read_enums(shared / "upstream" / name).drop(columns="symbol")
        return frame.sort_values(["enum", "value"], ignore_index=True)

    pd.testing.assert_frame_equal(table("ROCDLOpsEnums.cpp.inc"), table("ROCDLEnums.td"))


@pytest.mark.parametrize("length", [700, 1093, 9000, -60])
def test_a_cut_file_is_refused(shared, write, length):
    text = (shared / "upstream/ROCDLOpsEnums.cpp.inc").read_text()
    with pytest.raises(isalab.IsalabError, match="cut short"):
        isalab.read_enums(write("cut.cpp.inc", text[:length]))


def test_warns_of_an_enum_whose_values_are_only_in_the_header(mlir_headers):
    with pytest.warns(isalab.IsalabWarning, match="no values for WGMMAScaleIn"):
        frame = isalab.read_enums(mlir_headers / "mlir/Dialect/LLVMIR/NVVMOpsEnums.cpp.inc")
    assert "ShflKind" in set(frame["enum"])
