// MD5 (RFC 1321), and the variant of it that signs a container.
#include "dxil/container.h"

enum { BLOCK_SIZE = 64, LAST_BLOCK_ROOM = 56 };

static const uint32_t sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
};

static void mix_block(uint32_t state[4], const uint8_t *block) {
    static const uint8_t rotations[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const uint8_t first_word[4] = {0, 1, 5, 0}, word_step[4] = {1, 5, 3, 7};
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    for (size_t i = 0; i < 64; i++) {
        const size_t round = i / 16, word = (first_word[round] + word_step[round] * i) % 16;
        const uint32_t mixes[4] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
        const uint32_t sum = a + mixes[round] + sines[i] + load32(block + 4 * word), by = rotations[round][i % 4];
        a = d;
        d = c;
        c = b;
        b += sum << by | sum >> (32 - by);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

// The two digests differ only in how the last block states the length.
static void compute_digest(Bytes bytes, bool for_container, uint8_t digest[DIGEST_SIZE]) {
    uint32_t state[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    const size_t rest = bytes.size % BLOCK_SIZE, whole = bytes.size - rest;
    for (size_t offset = 0; offset < whole; offset += BLOCK_SIZE) mix_block(state, bytes.data + offset);

    uint8_t tail[2 * BLOCK_SIZE] = {0};
    uint8_t *last = rest < LAST_BLOCK_ROOM ? tail : tail + BLOCK_SIZE;
    uint8_t *data = for_container && last == tail ? tail + 4 : tail;
    memcpy(data, bytes.data + whole, rest);
    data[rest] = 0x80;
    const uint64_t bits = (uint64_t)bytes.size * 8;
    store32(for_container ? last : last + LAST_BLOCK_ROOM, (uint32_t)bits);
    store32(last + BLOCK_SIZE - 4, (uint32_t)(for_container ? bits >> 2 | 1 : bits >> 32));
    if (last != tail) mix_block(state, tail);
    mix_block(state, last);
    for (size_t i = 0; i < 4; i++) store32(digest + 4 * i, state[i]);
}

void md5_digest(Bytes bytes, uint8_t digest[DIGEST_SIZE]) { compute_digest(bytes, false, digest); }
void container_digest(Bytes bytes, uint8_t digest[DIGEST_SIZE]) { compute_digest(bytes, true, digest); }
