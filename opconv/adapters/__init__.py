"""The modules that `convert` copies beside a written reference, each as `_opconv_<name>.py`.

They run where opconv is not installed, and perhaps under an older Python. So they import only each
other, as `from opconv.adapters.<name> import ...`, and NumPy or torch, which the test tools need anyway.
"""
