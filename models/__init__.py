"""The shipped bundles and the recipes, installed as the package `pupiledge_models`."""
