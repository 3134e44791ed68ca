# shellcheck shell=bash
# The steps of install.sh for the outputs mouse: and keys:. Each device has a group, and a udev rule named after it.

RULES=/etc/udev/rules.d
UINPUT_AT_BOOT=/etc/modules-load.d/pupiledge-uinput.conf
GADGET_UNIT=/etc/systemd/system/pupiledge-gadget.service
BOOT_CONFIG=/boot/firmware/config.txt
OVERLAY=dtoverlay=dwc2,dr_mode=peripheral
OVERLAY_MARK="# The next line is pupiledge's, for mouse:gadget"

grant() {
    run groupadd --system --force "$1"
    run usermod --append --groups "$1" "$ACCOUNT"
    run install -D -m 644 "$SCRIPTS/mouse/70-$1.rules" "$RULES/70-$1.rules"
    if systemd_is_running; then
        run udevadm control --reload
    fi
}

enable_mouse() {
    grant pupiledge-uinput
    run install -D -m 644 "$SCRIPTS/mouse/pupiledge-uinput.conf" "$UINPUT_AT_BOOT"
    if systemd_is_running && ! { run modprobe uinput && run udevadm trigger --settle --name-match=uinput; }; then
        notes+=("The kernel's uinput did not load, so mouse: cannot work yet. After a kernel update, reboot.")
    fi
}

add_overlay() {
    local lines="$OVERLAY_MARK\n$OVERLAY"
    if [[ ! -f $BOOT_CONFIG ]]; then
        notes+=("There is no $BOOT_CONFIG, so it is up to you to make a USB port act as a device.")
        return
    fi
    # A line counts for every board only under [all], or above the first such filter.
    # shellcheck disable=SC2016
    local in_force='/^\[/ { some = !/^\[all\]/ } !some && $1 == overlay { found = 1 }'
    if ! awk -v RS='\r?\n' -v overlay="$OVERLAY" "$in_force END { exit !found }" "$BOOT_CONFIG"; then
        awk "$in_force END { exit some }" "$BOOT_CONFIG" || lines="[all]\n$lines"
        run sed -i "\$a $lines" "$BOOT_CONFIG"
    fi
}

enable_gadget() {
    grant pupiledge-gadget
    add_overlay
    run install -m 755 "$SCRIPTS/mouse/usb-gadget.sh" "$VENV/usb-gadget.sh"
    run install -D -m 644 "$SCRIPTS/mouse/pupiledge-gadget.service" "$GADGET_UNIT"
    run systemctl --quiet enable pupiledge-gadget.service
    if ! systemd_is_running || ! compgen -G '/sys/class/udc/*' >/dev/null; then
        notes+=("Reboot to turn the USB mouse on: sudo reboot")
        return
    fi
    if systemctl --quiet is-active pupiledge-gadget.service; then # it may lack a part, and must not be in use as it goes
        run systemctl stop pupiledge.service pupiledge-gadget.service
    fi
    if ! run systemctl start pupiledge-gadget.service; then
        notes+=("The USB mouse did not start. See why with: journalctl -u pupiledge-gadget")
        status=1
    fi
}

remove_overlay() {
    if grep -qsF "$OVERLAY_MARK" "$BOOT_CONFIG"; then
        run sed -i "/^$OVERLAY_MARK/{N;/\n$OVERLAY/d}" "$BOOT_CONFIG"
        notes+=("The USB port is an ordinary one again after a reboot.")
    fi
}

remove_mice() {
    local group
    remove_unit "$GADGET_UNIT"
    remove_overlay
    if [[ -e $RULES/70-pupiledge-uinput.rules && -e /dev/uinput ]]; then
        run chgrp root /dev/uinput # or the next group to get that number would have it
    fi
    run rm -f "$UINPUT_AT_BOOT"
    for group in pupiledge-uinput pupiledge-gadget pupiledge-keyboard; do
        run rm -f "$RULES/70-$group.rules"
        if getent group "$group" >/dev/null; then
            run groupdel "$group"
        fi
    done
}
