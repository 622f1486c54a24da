import pandas as pd
import pytest

from isalab import IsalabError, calibrate_gemm, gemm_timings

CLEAN = "m,n,k,time_us\n16,4096,512,12.5\n8192,4096,512,1250\n"
SAVED = {
    "semicolons": "M;N;K;Time (µs)\r\n16;4.096;512;12,5\r\n;;;\r\n\r\n8.192;4.096;512;1.250\r\n",
    "tabs": "\ufeffTIME_US\tK\tN\tM\t\n12.5\t512\t4096\t16\t\n1250\t512\t4096\t8192\t\n",
    "title": "sep=,\nRun of Monday, GPU 0\n\n m , n , k , us,kernel\n"
    "16,4096,512,12.5,a\n# warm\n8192,4096,512,1250,b",
    "thousands": 'm,n,k,latency [us]\n16,"4,096",512,12.5\n"8,192","4,096",512,"1,250.0"\n',
    "milliseconds": "m n   k  avg_time_ms\n16   4096 512 0.0125\n8192 4096 512 1.25\n",
    "units in cells": "m,n,k,time\n16,4096,512,12.5 us\n8192,4096,512,1.25ms\n",
    "seconds": ",m,n,k,seconds\n0,16.0,4096.0,512.0,1.25e-5\n1,8192.0,4096.0,512.0,1.25E-03\n",
    "rate": "m,n,k,TFLOP/s\n16,4096,512,5.36870912\n8192,4096,512,27.4877906944\n",
    "markdown": "| m | n | k | us |\n|---|--:|---|---|\n"
    "| 16 | 4096 | 512 | 12.5 |\n| 8192 | 4096 | 512 | 1250 |\n",
    "joined": "m,n,k,us\n16,4096,512,12.5\nm,n,k,us\n8192,4096,512,1250\n",
}


def assert_clean(frame):
    assert frame[["m", "n", "k", "batch"]].to_numpy().tolist() == [[16, 4096, 512, 1], [8192, 4096, 512, 1]]
    assert frame.time_us.tolist() == pytest.approx([12.5, 1250])


@pytest.mark.parametrize("text", [CLEAN, *SAVED.values()], ids=["clean", *SAVED])
def test_a_file_as_it_is_saved(write, text):
    assert_clean(gemm_timings(write("timings.csv", text)))


def test_a_frame_with_an_index_blank_rows_and_durations():
    times = pd.to_timedelta([12_500, None, 1_250_000], unit="ns")
    frame = pd.DataFrame(
        {"M": [16, None, 8192], "N": [4096, None, 4096], "K": ["512", "", "512"], "time": times}
    )
    assert_clean(gemm_timings(frame.set_index("M")))


def test_the_optional_columns(write):
    path = write(
        "timings.csv", "GPU,Type,B,M,N,K,Block scaled,ms\nAMD Instinct MI300X,F8E4M3FNUZ,4,1,2,3,TRUE,1\n"
    )
    row = gemm_timings(path).iloc[0]
    assert row[["device", "dtype", "batch", "block_scaled"]].tolist() == ["MI300X", "fp8", 4, True]


def test_the_form_and_order_of_a_file_do_not_change_the_fit(write):
    backwards = "k;n;m;us\n512;4096;8192;1250\n512;4096;16;12,5\n"
    assert len({calibrate_gemm("MI210", write("t.csv", text), "fp16") for text in (CLEAN, backwards)}) == 1


@pytest.mark.parametrize(("decimal", "time"), [(",", 1.25), (".", 1250)])
def test_an_ambiguous_number_needs_the_decimal_mark(write, decimal, time):
    path = write("timings.csv", "m;n;k;us\n1;2;3;1,250\n")
    with pytest.raises(IsalabError, match=r"line 2: '1,250' could be 1\.25 or 1250"):
        gemm_timings(path)
    assert gemm_timings(path, decimal=decimal).time_us[0] == time


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m,n,time_us\n1,2,3\n", "no header names the columns m, n and k"),
        ("m,n,k,speed\n1,2,3,4\n", "no column holds times"),
        ("m,n,k,time\n1,2,3,4\n", "line 2: the time has no unit"),
        ("m,n,k,us,ms\n1,2,3,4,5\n", "'us' and 'ms' could each be the time"),
        ("m,n,k,us\n", "no timings"),
        ("m,n,k,us\n\n1,2,3,4,5\n", "line 3: 5 cells under a header of 4"),
        ("m,n,k,us\n1,2,3\n", "line 2: the time is empty"),
        ("m,n,k,us\n1,,3,4\n", "line 2: n is empty"),
        ("m,n,k,us\n1,2.5,3,4\n", "line 2: n must be a whole number"),
        ("m,n,k,us\n1,2,3,-1\n", "line 2: The time must be a number above 0"),
        ('m,n,k,us\n1,2,3,"4\n', "not valid CSV"),
    ],
)
def test_a_bad_file(write, text, message):
    with pytest.raises(IsalabError, match=f"timings.csv.*{message}"):
        gemm_timings(write("timings.csv", text))
