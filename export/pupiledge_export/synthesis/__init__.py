"""Making what the data sets lack: other gazes, blinks, glare, head turns and cheap cameras."""
