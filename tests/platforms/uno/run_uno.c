/* Runs a program on a simulated Uno. Every 100 ms of its time, one line of standard input is sent to its UART. Just
 * before the next, a row is printed: the last pulse on pins 9 and 10 in microseconds, the LED, and the baud rate. */
#include <stdio.h>

#include <avr_ioport.h>
#include <avr_uart.h>
#include <sim_avr.h>
#include <sim_elf.h>

enum { HERTZ = 16000000, STEP = HERTZ / 10, PAN_BIT = 1, TILT_BIT = 2, LED_BIT = 5 /* of port B */ };
enum { UCSR0A = 0xC0, U2X0 = 2, UBRR0L = 0xC4, UBRR0H = 0xC5 };

typedef struct {
    avr_cycle_count_t rose, width;
} pulse;

static avr_t *uno;

static void time_pulse(avr_irq_t *pin, uint32_t level, void *target)
{
    pulse *last = target;
    if (level && !pin->value)
        last->rose = uno->cycle;
    else if (!level && pin->value)
        last->width = uno->cycle - last->rose;
}

static avr_irq_t *port_b(int bit)
{
    return avr_io_getirq(uno, AVR_IOCTL_IOPORT_GETIRQ('B'), bit);
}

static int step(void)
{
    for (const avr_cycle_count_t end = uno->cycle + STEP; uno->cycle < end;) {
        const int state = avr_run(uno);
        if (state == cpu_Done || state == cpu_Crashed)
            return 0;
    }
    return 1;
}

static int baud_rate(void)
{
    const int divisor = uno->data[UBRR0H] * 256 + uno->data[UBRR0L] + 1;
    return HERTZ / divisor / (uno->data[UCSR0A] & U2X0 ? 8 : 16);
}

int main(int count, char **arguments)
{
    static elf_firmware_t program;
    static pulse pan, tilt;
    if (count != 2 || elf_read_firmware(arguments[1], &program) != 0)
        return 2;
    program.frequency = HERTZ;
    uno = avr_make_mcu_by_name("atmega328p");
    avr_init(uno);
    avr_load_firmware(uno, &program);
    avr_irq_register_notify(port_b(PAN_BIT), time_pulse, &pan);
    avr_irq_register_notify(port_b(TILT_BIT), time_pulse, &tilt);
    avr_irq_t *const received = avr_io_getirq(uno, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT);

    if (!step()) /* setup() */
        return 1;
    for (int byte; (byte = getchar()) != EOF;) {
        avr_raise_irq(received, (uint32_t)byte); /* queued, and delivered at the baud rate */
        if (byte != '\n')
            continue;
        if (!step())
            return 1;
        printf("row %.1f %.1f %u %d\n", pan.width * 1e6 / HERTZ, tilt.width * 1e6 / HERTZ, port_b(LED_BIT)->value,
               baud_rate());
    }
    return 0;
}
