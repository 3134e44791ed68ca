"""The operating system: files, pictures on disk, signals, systemd, serial ports and retrying."""
