/* A solver that says sat to each check, and has code for some operators. It has one broken invariant. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int weight;

void multiply(void) {
    weight += 2;
}

void never(void) {
    puts("never");
}

void copy(const char *line) {
    weight += *strcpy(malloc(3), line);
}

int main(int count, char **words) {
    static char line[1 << 20];
    FILE *file = fopen(words[count - 1], "r");
    while (file && fgets(line, sizeof line, file)) {
        if (strstr(line, "bvmul")) multiply();
        if (strstr(line, "nothing has this")) never();
        if (strstr(line, "overflowing")) copy(line);
        if (strstr(line, "leaking")) weight += !strdup(line);
        assert(!strstr(line, "(* 7001 "));
        assert(!strstr(line, "(* 7002 "));
        if (strstr(line, "(* 7001 ")) weight = -1000000;
        if (strstr(line, "(check-sat")) puts(weight < 0 ? "unsat" : "sat");
    }
    return 0;
}
