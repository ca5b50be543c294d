// Element i of an array, one for each thread of the grid, becomes x * 3 + i +
// the sum of the remaining slots. The order of launches shows in the result.
#version 450
#extension GL_EXT_buffer_reference : require

#ifdef FIXED_BLOCK
layout(local_size_x = FIXED_BLOCK) in;
#else
layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
#endif

layout(buffer_reference, buffer_reference_align = 4) buffer Array { uint at[]; };

// A 32-bit value is the low half of its slot.
#define SLOTS { Array array; uvec2 grid_base; uvec2 terms[TERMS]; }
#if 2 + TERMS <= 16
layout(push_constant, std430) uniform Slots SLOTS slots;
#else
layout(buffer_reference, buffer_reference_align = 8, std430) buffer Slots SLOTS;
layout(push_constant) uniform Address { Slots slots; };
#endif

void main() {
  uvec3 size = gl_WorkGroupSize;
  uint i = (slots.grid_base.x + gl_WorkGroupID.x) * size.x * size.y * size.z +
           gl_LocalInvocationIndex;
  uint value = slots.array.at[i] * 3 + i;
  for (int term = 0; term < TERMS; ++term)
    value += slots.terms[term].x;
  slots.array.at[i] = value;
}
