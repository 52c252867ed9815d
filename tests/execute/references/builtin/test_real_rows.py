"""The table on real files, through the command."""

import csv
import json

import pytest

HEADER = "testcase_name,op_name,input_shapes,input_ori_shapes,input_dtypes,output_shapes,output_dtypes,input_ori_formats,input_formats,output_ori_formats,output_formats,attributes,input_data_ranges,precision_tolerances,absolute_precision,a,b,c"


def results(opconv, *arguments):
    return json.loads(opconv("run", *arguments, "--jobs", "1", "--output-format", "json").stdout)["results"]


@pytest.mark.usefixtures("checkouts")  # the rows are large, so they run only beside the other long tests
def test_the_int8_convolutions_pass_through_their_layouts(opconv, corpus):
    found = results(opconv, corpus / "conv3dv2-no-header.csv", "--header", HEADER)
    assert [result["verdict"] for result in found] == ["pass", "pass"]


def test_the_known_wrong_output_shapes_fail(opconv, corpus, checkouts):
    with (corpus / "known-defects.tsv").open(encoding="utf-8") as table:
        defects = [row for row in csv.reader(table, delimiter="\t") if row[2:3] == ["output-shape"]]
    names = [word for _, name, *_ in defects for word in ("--case", name)]
    found = results(opconv, *(checkouts / path for path, *_ in defects), *names, "--max-bytes", "4GB")
    assert len(found) == len(defects) > 0
    for result in found:
        assert (result["verdict"], result["reference"]) == ("fail", "the built-in reference")
        assert "is declared as" in result["reason"]
