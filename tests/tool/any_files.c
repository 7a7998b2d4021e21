/* Telling files apart, and folders that are full. */
#include "helpers/run.h"

#include <stdio.h>

TEST(a_tensor_of_a_safetensors_file)
{
    const uint16_t bits[] = {0x3fc0, 0xc000, 7};
    test_write_safetensors("m.SafeTensors",
                           "{\"w\":{\"dtype\":\"BF16\",\"shape\":[2],\"data_offsets\":[0,4]},"
                           "\"n\":{\"dtype\":\"U16\",\"shape\":[],\"data_offsets\":[4,6]}}",
                           bits, sizeof bits);
    RUN("gpumat convert m.SafeTensors:w -o w.npy && gpumat convert w.npy", 0, "[1.5,  -2]\n");
    RUN("cp m.SafeTensors blob && gpumat convert blob:n", 0, "7");
    RUN("gpumat convert m.SafeTensors", 1, "2 arrays", "  n\n  w\n");
}

TEST(other_formats_are_named)
{
    static const char *const cases[][2] = {{"a,b\\n1,2\\n", "CSV"},
                                           {"\\357\\273\\2771;2\\r\\n", "CSV"},
                                           {"1 2\\n3 4\\n", "table of numbers"},
                                           {" {\"a\": [1, 2]}", "JSON"},
                                           {"MATLAB 5.0 MAT-file", "MATLAB"},
                                           {"\\010\\007\\022\\007pytorch", "ONNX"},
                                           {"lmgg\\003\\0\\0\\0\\0\\0", "ggml"},
                                           {"\\200\\004\\225\\0\\0\\0\\0\\0\\0", "pickle"},
                                           {"\\211HDF\\r\\n\\032\\n\\0", "HDF5"},
                                           {"\\377\\330\\377\\340\\0\\020JFIF", "JPEG"}};
    static const char *const names[] = {"f", "f.npy", "f.mtx", "f.safetensors"};
    for (size_t i = 0; i < LENGTH(cases) * LENGTH(names); i++) {
        const char *const *known = cases[i / LENGTH(names)], *name = names[i % LENGTH(names)];
        char line[160];
        (void)snprintf(line, sizeof line, "printf '%s' >%s && gpumat convert %s", known[0], name,
                       name);
        RUN(line, 1, known[1], ".npy, .mtx, .safetensors and .gguf");
    }
}

TEST(extensions_match_in_any_case)
{
    RUN("echo 'f32 -> f32: x -> x + 1' >E.MAP && gpumat compile E.MAP --target cpu", 0, "");
    RUN("echo 'absent.gk' >E.List && gpumat compile E.List --target cpu", 1, "'absent.gk'");
    NPY("A.NPY", "<f4", "1, 1", float, 2);
    RUN("gpumat convert A.NPY -o B.Mtx && cat B.Mtx", 0, "%%MatrixMarket");
}

/* In a mount namespace of its own, which some systems forbid. */
#define WITH_SMALL_FOLDER(line)                                                                    \
    "unshare -rm sh -c 'mount -t tmpfs -o size=4k none small && " line "'"

TEST(a_full_folder_is_named)
{
    RUN("mkdir small && gpumat random uniform --shape 9000 --seed 1 -o a.npy", 0, "");
    if (*RUN(WITH_SMALL_FOLDER("true") " || echo no", 0, "")) test_skip("cannot mount a tmpfs");
    RUN(WITH_SMALL_FOLDER("TMPDIR=$PWD/small GPUMAT_CACHE_DIR=off GPUMAT_ROUTE=portable "
                          "gpumat map \"x -> x + 1\" a.npy"),
        1, "/small': No space left", "TMPDIR");
    RUN(WITH_SMALL_FOLDER("cd small && gpumat convert ../a.npy -o b.npy"), 1, "No space left",
        "/small'");
}
