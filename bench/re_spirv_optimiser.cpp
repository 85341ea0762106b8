// re-spirv as an optimiser: it reads a module with inlining on, and runs with no constants. It takes no flags.
extern "C" {
#include "optimiser.h"
}

#include <re-spirv.h>

namespace {

struct Session {
    respv::Shader shader;
    std::vector<uint8_t> output;
};

void *open_session(Flags) { return new Session; }

bool run(void *opaque, Words input, Words *output) {
    Session &session = *static_cast<Session *>(opaque);
    if (!session.shader.parse(input.words, input.count * sizeof(uint32_t), true) ||
        !respv::Optimizer::run(session.shader, nullptr, 0, session.output))
        return false;
    *output = {reinterpret_cast<const uint32_t *>(session.output.data()), session.output.size() / sizeof(uint32_t)};
    return true;
}

void close_session(void *opaque) { delete static_cast<Session *>(opaque); }

} // namespace

const Optimiser re_spirv_optimiser = {"re-spirv", open_session, nullptr, run, close_session};
