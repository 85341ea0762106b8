// dxc -spirv -fcgl -Vd -fspv-target-env=vulkan1.2 -E main -T cs_6_6
struct Record {
    uint count;
    double total;
    float4 colour;
    void bump() { count += 1; colour.y = 2; }
};
struct Constants { vk::BufferPointer<Record, 16> record; };
[[vk::push_constant]] Constants constants;

void add(inout uint number) { number += 2; }
void clear(inout Record record) { record = (Record)0; }

[numthreads(1, 1, 1)]
void main() {
    clear(constants.record.Get());
    add(constants.record.Get().count);
    constants.record.Get().bump();
}
