"""What the reports call the classes of shapes and values."""

from opconv.language import tr_later

# A class's name and meaning, by a cell's aspect and value. Any other is shown as it is.
CLASSES = {
    "shape scalar": (tr_later("scalar"), tr_later("The main input has rank 0.")),
    "shape empty": (tr_later("empty"), tr_later("Some input has no element.")),
    "shape broadcast": (
        tr_later("broadcast"),
        tr_later("Two inputs differ in shape, and broadcast together."),
    ),
    "shape aligned": (
        tr_later("aligned"),
        tr_later("The main input and its last axis are multiples of 32 bytes."),
    ),
    "shape rows unaligned": (
        tr_later("rows unaligned"),
        tr_later("The main input is a multiple of 32 bytes, but its last axis is not."),
    ),
    "shape unaligned": (tr_later("unaligned"), tr_later("The main input is no multiple of 32 bytes.")),
    "shape tiny": (tr_later("tiny"), tr_later("The largest tensor is below 1 KiB.")),
    "shape small": (tr_later("small"), tr_later("The largest tensor is from 1 KiB to below 256 KiB.")),
    "shape medium": (tr_later("medium"), tr_later("The largest tensor is from 256 KiB to below 16 MiB.")),
    "shape large": (tr_later("large"), tr_later("The largest tensor is 16 MiB or more.")),
    "value min": (tr_later("min"), tr_later("The data holds the lowest value of its dtype.")),
    "value max": (tr_later("max"), tr_later("The data holds the highest value of its dtype.")),
    "optional present": (tr_later("present"), tr_later("The optional input is given.")),
    "optional absent": (tr_later("absent"), tr_later("The optional input is left out.")),
    "attribute default": (tr_later("default"), tr_later("The attribute has its default value.")),
    "attribute other": (tr_later("other"), tr_later("The attribute has another value than its default.")),
    "attribute negative": (tr_later("negative"), ""),
    "attribute zero": (tr_later("zero"), ""),
    "attribute positive": (tr_later("positive"), ""),
}
