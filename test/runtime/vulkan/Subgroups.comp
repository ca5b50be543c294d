// Each thread stores the number of threads in its subgroup.
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_KHR_shader_subgroup_ballot : require

layout(local_size_x_id = 0) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Array { uint at[]; };
layout(push_constant) uniform Slots { Array array; };

void main() {
  array.at[gl_GlobalInvocationID.x] = subgroupBallotBitCount(subgroupBallot(true));
}
