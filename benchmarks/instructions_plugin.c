/* A qemu-user plugin that counts guest instructions, inside one range of addresses and outside it.
 *
 * The guest calls syscall(MARK, start, end). That sets the range, prints the two counts since the last mark on
 * standard error, and clears them. Code is classed when it is first translated, so mark once before it runs.
 * All the guest's threads are counted. Debian ships no qemu-plugin.h, so the few calls are declared here. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>

#define MARK 9999 /* no such system call */

struct block;
typedef void on_syscall(uint64_t, unsigned, int64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                        uint64_t, uint64_t);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, on_syscall *callback);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block *, void (*callback)(unsigned, void *), int flags, void *data);
size_t qemu_plugin_tb_n_insns(const struct block *);
uint64_t qemu_plugin_tb_vaddr(const struct block *);

int qemu_plugin_version = 1; /* that of qemu 7.2, in Debian 12 */

static uint64_t start, end;
static _Atomic uint64_t inside, outside;

static void count_inside(unsigned cpu, void *length) { inside += (uintptr_t)length; }
static void count_outside(unsigned cpu, void *length) { outside += (uintptr_t)length; }

static void translated(uint64_t id, struct block *block) {
    const uint64_t address = qemu_plugin_tb_vaddr(block);
    qemu_plugin_register_vcpu_tb_exec_cb(block, start <= address && address < end ? count_inside : count_outside, 0,
                                         (void *)qemu_plugin_tb_n_insns(block));
}

static void called(uint64_t id, unsigned cpu, int64_t number, uint64_t first, uint64_t second, uint64_t a3, uint64_t a4,
                   uint64_t a5, uint64_t a6, uint64_t a7, uint64_t a8) {
    if (number != MARK) return;
    fprintf(stderr, "instructions %" PRIu64 " %" PRIu64 "\n", atomic_exchange(&inside, 0), atomic_exchange(&outside, 0));
    /* The range comes in pages, so that a 32-bit guest's high addresses are not taken for negative numbers. */
    start = first << 12, end = second << 12;
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    qemu_plugin_register_vcpu_syscall_cb(id, called);
    return 0;
}
