// re-spirv through its public header.
extern "C" {
#include "specializer.h"
}

#include <memory>
#include <re-spirv.h>

namespace {

struct Session {
    respv::Shader shader;
    std::vector<respv::SpecConstant> constants;
    std::vector<uint8_t> output;
};

// The input is optimised, so there is nothing to inline.
void *prepare(Words input) {
    std::unique_ptr<Session> session(new Session);
    return session->shader.parse(input.words, input.count * sizeof(uint32_t), false) ? session.release() : nullptr;
}

void choose(void *opaque, const Values *values) {
    Session &session = *static_cast<Session *>(opaque);
    session.constants.clear();
    for (uint32_t i = 0; i < values->count; i++) session.constants.push_back({values->ids[i], {values->words[i]}});
}

bool run(void *opaque, Words *output) {
    Session &session = *static_cast<Session *>(opaque);
    const auto count = static_cast<uint32_t>(session.constants.size());
    if (!respv::Optimizer::run(session.shader, session.constants.data(), count, session.output)) return false;
    *output = {reinterpret_cast<const uint32_t *>(session.output.data()), session.output.size() / sizeof(uint32_t)};
    return true;
}

void close_session(void *opaque) { delete static_cast<Session *>(opaque); }

} // namespace

const Specializer peer_specializer = {"re-spirv", prepare, choose, run, close_session};
