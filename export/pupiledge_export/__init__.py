"""The workstation half of pupiledge: data sets, training, export and evaluation."""
