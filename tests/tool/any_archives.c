/* The formats that the command reads through other libraries: .gz, .npz and shard indexes. */
#include "helpers/run.h"
#include "support/gguf.h"

#define SAMPLES "cp '" TEST_SOURCE_DIR "'/tests/tool/samples/*.npz ."

static const char two_by_three[] = "[[1, 2, 3],\n [4, 5, 6]]\n";

TEST(gzip_holds_either_format)
{
    MTX("m.mtx", "coordinate real general\n2 2 2\n1 1 2\n2 2 4\n");
    NPY("b.npy", "<f8", "2,", double, 6, 20);
    RUN("gzip m.mtx b.npy && gpumat solve m.mtx.gz b.npy.gz", 0, "[3, 5]\n");
    RUN("mv m.mtx.gz M.MTX.GZ && cat b.npy.gz | gpumat matmul M.MTX.GZ -", 0, "[12, 80]\n");
    RUN("printf '1,2\\n' | gzip >t.gz && gpumat convert t.gz", 1, "'t.gz'", "CSV");
    RUN("tar czf m.tar.gz t.gz && gpumat convert m.tar.gz", 1, "tar archive");
}

TEST(a_long_file_passes_through_the_pipe)
{
    RUN("gpumat random uniform --shape 1500,1000 --seed 1 -o a.npy && gzip -1k a.npy &&"
        "gpumat convert a.npy.gz -o b.npy && cmp a.npy b.npy",
        0, "");
    RUN("head -c 5000000 a.npy.gz >cut.gz && gpumat convert cut.gz", 1, "'cut.gz'", "truncated");
    RUN("tail -c +2 a.npy | gzip -1 >other.gz && gpumat convert other.gz", 1, "not a .npy file");
}

TEST(gzip_checks_its_sum)
{
    NPY("b.npy", "<f8", "2,", double, 6, 20);
    RUN("gzip b.npy && (head -c -8 b.npy.gz; printf XXXX; tail -c 4 b.npy.gz) >bad.gz &&"
        "gpumat convert bad.gz",
        1, "'bad.gz'", "damaged");
}

TEST(npz_stored_deflated_or_zip64)
{
    RUN(SAMPLES " && gpumat convert stored.npz:a", 0, two_by_three);
    RUN("gpumat convert stored.npz:a.npy", 0, two_by_three);
    RUN("gpumat convert deflated.npz", 0, two_by_three);
    RUN("gpumat convert zip64.npz:second", 0, "[[-1, -2, -3],\n [-4, -5, -6]]\n");
    RUN("gpumat matmul deflated.npz:arr_0 stored.npz:turned", 0, "[[14, 32],\n [32, 77]]\n");
}

TEST(names_and_colons)
{
    RUN(SAMPLES " && gpumat convert stored.npz", 1, "3 arrays", "stored.npz:a", "  turned\n");
    RUN("gpumat convert stored.npz:b", 1, "no array named 'b'", "  layer/w:0\n");
    RUN("cp stored.npz 12:30.NPZ && touch 12 && gpumat convert 12:30.NPZ:layer/w:0", 0, "2.5");
    RUN("cp deflated.npz stored.npz:a && gpumat reduce sum stored.npz:a", 0, "21");
    RUN("gpumat convert absent.npz:a", 1, "absent.npz", "No such file");
    RUN("gpumat convert deflated.npz -o a.npy && gpumat convert a.npy:x", 1, "leave out ':x'");
}

TEST_EACH(scipy_matrices, 5)
{
    static const char *const copies[] = {"cp csr.npz m", "cp csc.npz m", "cp coo.npz m",
                                         "cp bsr.npz m", "cp dia.npz m"};
    NPY("x.npy", "<i2", "4,", int16_t, 1, 10, 100, 1000);
    RUN(SAMPLES, 0, "");
    RUN(copies[_i], 0, "");
    RUN("gpumat convert m | tr -d ' \n'", 0,
        "[[4,0,0,1],[0,3,0,0],[2,0,5,0],[0,0,0,2],[0,7,0,0],[0,0,0,0]]");
    RUN("gpumat matmul m x.npy | tr -d ' '", 0, "[1004,30,502,2000,70,0]");
    RUN("gpumat convert m -o m.mtx && cat m.mtx", 0, "coordinate", "\n5 2 7\n");
}

TEST(damaged_archives)
{
    RUN(SAMPLES " && gpumat convert lying.npz", 1, "'lying.npz:vast'", "truncated");
    RUN("head -c 200 stored.npz >cut.npz && gpumat convert cut.npz:a", 1, "'cut.npz'", "truncated");
    RUN("printf X | dd of=stored.npz bs=1 seek=190 conv=notrunc && gpumat convert stored.npz:a", 1,
        "checksum");
    RUN("gpumat convert bad_index.npz", 1, "indices[1] is -1", "2x2");
    RUN("gpumat convert bad_offsets.npz", 1, "'indptr' does not rise");
    RUN("gpumat convert strings.npz", 1, "'strings.npz:names'", "strings");
    RUN("cat deflated.npz | gpumat convert -", 1, "pipe");
}

TEST(a_shard_index_leads_to_the_tensor)
{
    static const char index[] = "{\"metadata\": {}, \"weight_map\": {\"w\": \"one.safetensors\", "
                                "\"lost\": \"two.safetensors\", \"far\": \"../one.safetensors\"}}";
    test_write_file("m.safetensors.index.json", index, sizeof index - 1);
    test_write_safetensors("one.safetensors",
                           "{\"w\":{\"dtype\":\"I8\",\"shape\":[2],\"data_offsets\":[0,2]}}",
                           "\7\3", 2);
    RUN("mkdir model && mv m.* one.* model && gpumat convert model/m.safetensors.index.json:w", 0,
        "[7, 3]\n");
    RUN("cd model && gpumat convert m.safetensors.index.json", 1, "3 arrays", "  lost\n");
    RUN("cd model && gpumat convert m.safetensors.index.json:lost", 1, "two.safetensors",
        "No such");
    RUN("cd model && gpumat convert m.safetensors.index.json:far", 1, "in its folder");
    RUN("head -c 50 model/m.* >cut.index.json && gpumat convert cut.index.json:w", 1, "damaged");
}

TEST(a_gguf_tensor_is_widened)
{
    test_gguf model = {0};
    test_gguf_tensor(&model, "q", TEST_GGUF_Q8_0, GPUMAT_SHAPE(32), (char[34]){0, 0x38, 3, 4}, 34);
    test_gguf_tensor(&model, "b", TEST_GGUF_BF16, GPUMAT_SHAPE(1), "\xc0\x3f", 2);
    test_gguf_tensor(&model, "k", 11, GPUMAT_SHAPE(256), NULL, 110);
    test_gguf_write(&model, "model.bin");
    RUN("gpumat convert model.bin:q", 0, "1.5, ", " 2, ");
    RUN("gpumat convert model.bin:b -o b.npy && gpumat convert b.npy", 0, "[1.5]\n");
    RUN("gpumat convert model.bin:k", 1, "'k' is Q3_K");
    RUN("gpumat convert model.bin", 1, "3 arrays", "  k\n");
    RUN("head -c 200 model.bin >cut.gguf && gpumat convert cut.gguf:q", 1, "truncated");
}
