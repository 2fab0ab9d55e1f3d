/* Start a program on qemu's mps2-an386, a Cortex-M4, and print the stack and the
 * instructions that it used. For those, give qemu `-icount shift=0`. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define STACK_WORDS 16384
#define UNUSED 0xA5A5A5A5u
#define INSTRUCTIONS_A_TICK 40 /* of a nanosecond each, at the timer's 25 MHz */

enum { CONTROL, VALUE, RELOAD };
static volatile uint32_t *const timer = (uint32_t *)0x40000000;

int main(void);
void initialise_monitor_handles(void);

static uint32_t stack[STACK_WORDS] __attribute__((aligned(8)));

static void reset(void) {
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; /* switch the FPU on */
    __asm volatile("dsb; isb");
    for (int word = 0; word < STACK_WORDS - 64; word++) stack[word] = UNUSED;
    initialise_monitor_handles();
    timer[VALUE] = timer[RELOAD] = UINT32_MAX;
    timer[CONTROL] = 1;
    int status = main(), word = 0;
    printf("instructions %.0f\n", (double)INSTRUCTIONS_A_TICK * (UINT32_MAX - timer[VALUE]));
    while (stack[word] == UNUSED) word++;
    printf("stack %d\n", 4 * (STACK_WORDS - word));
    fflush(stdout);
    _Exit(status);
}

static void fault(void) { _Exit(2); }

/* newlib's own lets printf's buffer grow only up to the stack, which here lies below it. */
void *_sbrk(int bytes) {
    static char heap[16384] __attribute__((aligned(8))), *top = heap;
    return (top += bytes) - bytes;
}

__attribute__((section(".vectors"), used)) static const void *const vectors[] = {
    stack + STACK_WORDS, reset, fault, fault,
};
