/* Linked last into each program and library of an instrumented build. It lets smtquake read the edge counters that
 * SanitizerCoverage keeps, by mapping shared memory over them. Without smtquake's variables it does nothing.
 * PAGE, CHECKS and DETECT_LEAKS come from the command line. */

#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define OWN __attribute__((visibility("hidden")))

extern char __start___sancov_cntrs[] OWN, __stop___sancov_cntrs[] OWN;
/* An address and flags for each edge. */
extern uintptr_t __start___sancov_pcs[] OWN __attribute__((weak)), __stop___sancov_pcs[] OWN __attribute__((weak));

/* As the last of the counters, it gives them whole pages of their own. */
static char padding[PAGE] __attribute__((section("__sancov_cntrs"), aligned(PAGE), used, retain));

OWN void __sanitizer_cov_8bit_counters_init(char *start, char *stop) {}
OWN void __sanitizer_cov_pcs_init(const uintptr_t *start, const uintptr_t *stop) {}

const char *__asan_default_options(void) {
    return "allow_addr2line=1:handle_abort=0:detect_leaks=" DETECT_LEAKS;
}
const char *__ubsan_default_options(void) { return "allow_addr2line=1:print_stacktrace=1"; }

/* The file that this code was loaded from, with a line's end. */
static const char *own_file(char *line, int size) {
    FILE *maps = fopen("/proc/self/maps", "re");
    const char *found = NULL;
    unsigned long from, to, here = (uintptr_t)own_file;
    while (maps && !found && fgets(line, size, maps))
        if (sscanf(line, "%lx-%lx", &from, &to) == 2 && from <= here && here < to) found = strchr(line, '/');
    if (maps) fclose(maps);
    return found;
}

__attribute__((constructor(101))) static void share_counters(void) {
    const char *description = getenv("SMTQUAKE_DESCRIBE"), *layout = getenv("SMTQUAKE_COUNTERS");
    char line[PATH_MAX + 128], text[PATH_MAX + 128];
    const char *file = description || layout ? own_file(line, sizeof line) : NULL;
    if (!file) return;
    char *start = __start___sancov_cntrs;
    size_t bytes = __stop___sancov_cntrs - start, edges = (__stop___sancov_pcs - __start___sancov_pcs) / 2;
    if ((uintptr_t)start % PAGE || bytes % PAGE) edges = 0;

    if (description) {
        int out = open(description, O_WRONLY | O_APPEND | O_CLOEXEC);
        dprintf(out, "%s %zu %zu %s", CHECKS, edges, bytes, file);
        close(out);
    } else if (edges) {
        /* The layout has the memory's path, and then two lines for each file: "BYTES FILE" and its offset. */
        int length = snprintf(text, sizeof text, "\n%zu %s", bytes, file);
        const char *entry = strstr(layout, text);
        if (!entry) return;
        snprintf(text, sizeof text, "%.*s", (int)strcspn(layout, "\n"), layout);
        int memory = open(text, O_RDWR | O_CLOEXEC);
        if (memory < 0) return;
        mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, memory, atol(entry + length));
        close(memory);
    }
}
