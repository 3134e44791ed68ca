#!/bin/bash
# Makes this machine's USB device port an absolute mouse, or undoes that. pupiledge-gadget.service runs it as root.
set -euo pipefail
shopt -s nullglob

GADGET=/sys/kernel/config/usb_gadget/pupiledge
PARTS=(functions/hid.mouse configs/c.1 strings/0x409)

# The five bytes that edge/pupiledge/sinks/hands_free/gadget.py writes.
DESCRIPTOR=(
    05 01 09 02 a1 01 09 01 a1 00                   # a mouse, and its pointer
    05 09 19 01 29 03 15 00 25 01 95 03 75 01 81 02 # three buttons of one bit each
    95 01 75 05 81 03                               # five spare bits
    05 01 09 30 09 31 15 00 26 ff 7f                # X and Y, from 0 to 32767,
    95 02 75 10 81 02                               # of 16 bits each, and absolute
    c0 c0
)

fail() {
    echo "$1" >&2
    exit 1
}

start() {
    local ports descriptor
    modprobe libcomposite
    for _ in {1..20}; do # its driver may still be loading
        ports=(/sys/class/udc/*)
        ((${#ports[@]} == 0)) || break
        sleep 0.5
    done
    ((${#ports[@]})) || fail "No USB port can act as a device. That takes a Pi Zero, 3A+, 4 or 5, and the dwc2 overlay."
    mkdir "$GADGET"
    cd "$GADGET"
    mkdir "${PARTS[@]}"
    echo 0x1d6b >idVendor # the Linux Foundation's ids for a composite gadget
    echo 0x0104 >idProduct
    echo pupiledge >strings/0x409/manufacturer
    echo "USB pointer" >strings/0x409/product
    echo 500 >configs/c.1/MaxPower
    echo 0 >functions/hid.mouse/protocol # no boot protocol, whose moves are relative
    echo 0 >functions/hid.mouse/subclass
    echo 5 >functions/hid.mouse/report_length
    printf -v descriptor '\\x%s' "${DESCRIPTOR[@]}"
    printf %b "$descriptor" >functions/hid.mouse/report_desc
    ln -s functions/hid.mouse configs/c.1/
    echo "${ports[0]##*/}" >UDC || fail "Another gadget, such as g_ether of rpi-usb-gadget, has the USB port."
}

stop() {
    [[ -d $GADGET ]] || return 0
    cd "$GADGET"
    [[ -z $(<UDC) ]] || echo >UDC
    rm -f configs/c.1/hid.mouse
    for part in "${PARTS[@]}"; do
        [[ ! -d $part ]] || rmdir "$part"
    done
    rmdir "$GADGET"
}

case ${1-} in
start) start ;;
stop) stop ;;
*) fail "Usage: usb-gadget.sh start|stop" ;;
esac
