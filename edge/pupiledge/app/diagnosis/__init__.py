"""The checks of `pupiledge doctor`, a module for each part of the device."""
