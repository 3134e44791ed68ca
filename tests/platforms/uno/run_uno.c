/* run_uno PROGRAM FPS runs a program on a simulated Uno. In each frame's time, one line of standard input is sent to
 * its UART at 115200 baud. Then a row is printed: the last pulse on pins 9 to 12 in microseconds, the LED, and the baud
 * rate. An empty line is a frame of silence. A line "!N" takes no time, and grounds just the pins in the mask N. */
#include <stdio.h>
#include <stdlib.h>

#include <avr_ioport.h>
#include <avr_uart.h>
#include <sim_avr.h>
#include <sim_elf.h>

enum { HERTZ = 16000000, BYTE_CYCLES = HERTZ / 11520, SERVOS = 4, FIRST_SERVO_BIT = 1, LED_BIT = 5 /* of port B */ };
enum { PORTD = 0x2B, UCSR0A = 0xC0, U2X0 = 2, UBRR0L = 0xC4, UBRR0H = 0xC5 };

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

static void run_until(avr_cycle_count_t end)
{
    while (uno->cycle < end) {
        const int state = avr_run(uno);
        if (state == cpu_Done || state == cpu_Crashed)
            exit(1);
    }
}

/* A pin that is let go is high only if the program has turned on its pull-up. */
static void ground(int mask)
{
    avr_ioport_external_t grounded = {.name = 'D', .mask = mask, .value = 0};
    avr_ioctl(uno, AVR_IOCTL_IOPORT_SET_EXTERNAL('D'), &grounded);
    for (int pin = 2; pin < 8; ++pin)
        avr_raise_irq(avr_io_getirq(uno, AVR_IOCTL_IOPORT_GETIRQ('D'), pin), (uno->data[PORTD] & ~mask) >> pin & 1);
}

static int baud_rate(void)
{
    const int divisor = uno->data[UBRR0H] * 256 + uno->data[UBRR0L] + 1;
    return HERTZ / divisor / (uno->data[UCSR0A] & U2X0 ? 8 : 16);
}

int main(int count, char **arguments)
{
    static elf_firmware_t program;
    static pulse servos[SERVOS];
    if (count != 3 || elf_read_firmware(arguments[1], &program) != 0)
        return 2;
    program.frequency = HERTZ;
    uno = avr_make_mcu_by_name("atmega328p");
    avr_init(uno);
    avr_load_firmware(uno, &program);
    for (int servo = 0; servo < SERVOS; ++servo)
        avr_irq_register_notify(port_b(FIRST_SERVO_BIT + servo), time_pulse, &servos[servo]);
    avr_irq_t *const received = avr_io_getirq(uno, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT);

    run_until(HERTZ / 10); /* setup() */
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        if (line[0] == '!') {
            ground(atoi(line + 1));
            continue;
        }
        const avr_cycle_count_t start = uno->cycle;
        for (int sent = 0; line[0] != '\n' && line[sent]; ++sent) {
            avr_raise_irq(received, (uint8_t)line[sent]);
            run_until(start + (sent + 1) * BYTE_CYCLES);
        }
        run_until(start + HERTZ / atoi(arguments[2]));
        printf("row");
        for (int servo = 0; servo < SERVOS; ++servo)
            printf(" %.1f", servos[servo].width * 1e6 / HERTZ);
        printf(" %u %d\n", port_b(LED_BIT)->value, baud_rate());
    }
    return 0;
}
