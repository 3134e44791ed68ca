#!/bin/bash
# Makes this machine's USB device port a mouse and perhaps a keyboard, or undoes that.
# pupiledge-gadget.service runs it as root.
set -euo pipefail
shopt -s nullglob

GADGET=/sys/kernel/config/usb_gadget/pupiledge
# A tablet hides its own keyboard while one is plugged in, so there is none unless the installer was asked for it.
KEYBOARD_RULE=/etc/udev/rules.d/70-pupiledge-keyboard.rules

# The reports that edge/pupiledge/sinks/hands_free/gadget.py writes.
BUTTONS=(
    05 01 09 02 a1 01 09 01 a1 00                   # a mouse, and its pointer
    05 09 19 01 29 03 15 00 25 01 95 03 75 01 81 02 # three buttons of one bit each
    95 01 75 05 81 03                               # five spare bits
    05 01 09 30 09 31                               # X and Y,
)
ABSOLUTE=("${BUTTONS[@]}" 15 00 26 ff 7f 95 02 75 10 81 02 c0 c0) # from 0 to 32767 in 16 bits each
RELATIVE=("${BUTTONS[@]}" 15 81 25 7f 95 02 75 08 81 06 c0 c0)    # from -127 to 127 in 8 bits each
KEYBOARD=(
    05 01 09 06 a1 01                               # a keyboard
    05 07 19 e0 29 e7 15 00 25 01 95 08 75 01 81 02 # eight modifiers of one bit each
    95 01 75 08 81 03                               # a spare byte
    19 00 29 65 15 00 25 65 95 06 75 08 81 00       # six keys
    c0
)

fail() {
    echo "$1" >&2
    exit 1
}

# Its name, the length of its report, and the bytes of its descriptor.
add_function() {
    local folder=functions/hid.$1 descriptor
    mkdir "$folder"
    echo 0 >"$folder/protocol" # no boot protocol, so the descriptor always holds
    echo 0 >"$folder/subclass"
    echo "$2" >"$folder/report_length"
    printf -v descriptor '\\x%s' "${@:3}"
    printf %b "$descriptor" >"$folder/report_desc"
    ln -s "$folder" configs/c.1/
}

start() {
    local ports
    modprobe libcomposite
    for _ in {1..20}; do # its driver may still be loading
        ports=(/sys/class/udc/*)
        ((${#ports[@]} == 0)) || break
        sleep 0.5
    done
    ((${#ports[@]})) || fail "No USB port can act as a device. That takes a Pi Zero, 3A+, 4 or 5, and the dwc2 overlay."
    mkdir "$GADGET"
    cd "$GADGET"
    mkdir configs/c.1 strings/0x409
    echo 0x1d6b >idVendor # the Linux Foundation's ids for a composite gadget
    echo 0x0104 >idProduct
    echo pupiledge >strings/0x409/manufacturer
    echo "USB pointer" >strings/0x409/product
    echo 500 >configs/c.1/MaxPower
    add_function mouse 5 "${ABSOLUTE[@]}"
    add_function relative 3 "${RELATIVE[@]}"
    echo 0x0300 >bcdDevice # a host may remember a device's parts by its version
    if [[ -e $KEYBOARD_RULE ]]; then
        add_function keyboard 8 "${KEYBOARD[@]}"
        echo 0x0301 >bcdDevice
    fi
    echo "${ports[0]##*/}" >UDC || fail "Another gadget, such as g_ether of rpi-usb-gadget, has the USB port."
}

stop() {
    [[ -d $GADGET ]] || return 0
    cd "$GADGET"
    [[ -z $(<UDC) ]] || echo >UDC
    rm -f configs/c.1/hid.*
    for part in functions/hid.* configs/c.1 strings/0x409; do
        [[ ! -d $part ]] || rmdir "$part"
    done
    rmdir "$GADGET"
}

case ${1-} in
start) start ;;
stop) stop ;;
*) fail "Usage: usb-gadget.sh start|stop" ;;
esac
