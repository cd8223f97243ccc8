// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Passes `reboot "0 tryboot"` on to the Pi's firmware. Raspberry Pi's kernel does; Debian's does not.

#include <linux/module.h>
#include <linux/of.h>
#include <linux/reboot.h>
#include <soc/bcm2835/raspberrypi-firmware.h>

#define SET_REBOOT_FLAGS 0x00038064
#define TRYBOOT 1

static struct rpi_firmware *firmware;

static int rebooting(struct notifier_block *self, unsigned long action, void *argument)
{
	u32 flags = TRYBOOT;

	if (argument && strstr(argument, " tryboot"))
		rpi_firmware_property(firmware, SET_REBOOT_FLAGS, &flags, sizeof(flags));
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = rebooting };

static int __init start(void)
{
	struct device_node *node = rpi_firmware_find_node();

	firmware = node ? rpi_firmware_get(node) : NULL;
	of_node_put(node);
	return firmware ? register_reboot_notifier(&notifier) : -ENODEV;
}

module_init(start);
MODULE_ALIAS("of:N*T*Craspberrypi,bcm2835-firmwareC*");
MODULE_DESCRIPTION("Raspberry Pi tryboot");
MODULE_LICENSE("GPL");
