"""Runs in diploSHIC's environment. Prints the CPU seconds that its features of one file take.

Arguments: an ms file or a VCF, and its length in bases. The first pass, which imports and
compiles, reads the smaller file named last and is not timed.
"""

import runpy
import sys
import time


def features(path, length):
    if path.endswith(".ms"):
        script = "SingleMs"
        arguments = [path, length, "11", "none", "none", "none", "0.25", "0", "none"]
    else:
        script = "ChrArmFromVcf"
        arguments = [path, "1", length, "none", "1100000", "11", "none", "0.25", *["none"] * 3]
    sys.argv = [script, *arguments, f"{path}.fvec"]
    runpy.run_module(f"diploshic.makeFeatureVecsFor{script}_ogSHIC", run_name="__main__")


path, length, small_path = sys.argv[1:]
features(small_path, length)
began = time.process_time()
features(path, length)
print(time.process_time() - began)
