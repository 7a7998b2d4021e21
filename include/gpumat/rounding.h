/* What a product may do to its activations for speed. */
#ifndef GPUMAT_ROUNDING_H
#define GPUMAT_ROUNDING_H

/* How far an f32 factor, such as a layer's activations, may be rounded when the other factor is
 * narrower. It is rounded only where that is faster. Each value allows all that those before do. */
typedef enum gpumat_rounding {
    GPUMAT_ROUNDING_NONE,
    GPUMAT_ROUNDING_16_BITS, /* to nearest, in the other factor's f16 or bf16; f16 ends at 65,504 */
    GPUMAT_ROUNDING_8_BITS   /* to 8 bits and a scale for each block, if the other is in blocks */
} gpumat_rounding;

#endif
