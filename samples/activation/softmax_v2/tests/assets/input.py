"""A TTK input function: it gets the drawn inputs and returns those that are run."""

__input__ = {"kernel": {"softmax_v2": "with_a_large_element"}}


def with_a_large_element(x, **kwargs):
    # exp(100) overflows float32, which catches a kernel that does not subtract the maximum first.
    x.flat[0] = 100
    return [x]
