/* Stands in for libFuzzer, so that any compiler can run a target on the inputs that once broke it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (!file || fseek(file, 0, SEEK_END)) {
            perror(argv[i]);
            return 2;
        }
        const size_t size = (size_t)ftell(file);
        uint8_t *data = malloc(size ? size : 1);
        rewind(file);
        puts(argv[i]);
        fflush(stdout);
        LLVMFuzzerTestOneInput(data, fread(data, 1, size, file));
        free(data);
        fclose(file);
    }
    return 0;
}
