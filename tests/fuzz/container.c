/* Reads any bytes as a DXIL container, and rewrites and analyses it. libFuzzer's own changes suit its headers and PSV0.
 */
#include "dxil.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size && data[0] == 'D') exercise_dxil(data, size);
    return 0;
}
