"""An msOpST expectation function: each tensor is a dict, under the name that the case gives it."""


def difference(x1, x2, y):
    return [x1["value"] - x2["value"]]
