"""The shipped bundle and the recipes, installed as the package `pupiledge_models`."""
