"""An `Experiment` is a small frozen value, and `runner.run` turns it into a `Result`.

`knobs`, `settings`, `presets` and `links` import nothing heavy, so that a command's help is quick.
"""
