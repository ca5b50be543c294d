// Takes as many steps of a generator as the array's first element says.
#version 450
#extension GL_EXT_buffer_reference : require

layout(buffer_reference, buffer_reference_align = 4) buffer Array { uint at[]; };
layout(push_constant) uniform Slots { Array array; };

void main() {
  uint state = 1;
  for (uint left = array.at[0]; left != 0; --left)
    state = state * 69069 + 1;
  array.at[0] = state;
}
