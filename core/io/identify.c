#include "io/identify.h"

#include "base/checked.h"
#include "base/error.h"

#include <string.h>
#include <strings.h>

#define SIGNATURE(offset, text) offset, sizeof(text) - 1, text

static const struct format {
    size_t offset, length;
    const char *signature;
    const char *extension; /* for a format, or a version of it, that has no signature */
    const char *description;
} formats[] = {
    {SIGNATURE(0, "\x93NUMPY"), NULL, "a .npy file"},
    {SIGNATURE(0, "%%MatrixMarket"), NULL, "a Matrix Market file"},
    {SIGNATURE(4, "\0\0\0\0{"), NULL, "a .safetensors file"},
    {SIGNATURE(0, "PK\3\4"), NULL, "a zip archive, such as .npz or a PyTorch checkpoint"},
    {SIGNATURE(257, "ustar"), NULL, "a tar archive (unpack it first)"},
    {SIGNATURE(0, "\x1f\x8b"), NULL, "compressed with gzip (gunzip it first)"},
    {SIGNATURE(0, "BZh"), NULL, "compressed with bzip2 (bunzip2 it first)"},
    {SIGNATURE(0, "\xfd\x37zXZ"), NULL, "compressed with xz (unxz it first)"},
    {SIGNATURE(0, "\x28\xb5\x2f\xfd"), NULL, "compressed with zstd (unzstd it first)"},
    {SIGNATURE(0, "version https://git-lfs"), NULL,
     "a Git LFS pointer ('git lfs pull' fetches the file itself)"},
    {SIGNATURE(0, "MATLAB "), ".mat", "a MATLAB .mat file"},
    {SIGNATURE(0, "# Created by Octave"), NULL, "an Octave text file"},
    {SIGNATURE(0, "\x89HDF"), NULL, "an HDF5 file"},
    {SIGNATURE(0, "CDF\1"), ".nc", "a NetCDF file"},
    {SIGNATURE(0, "GGUF"), NULL, "a GGUF model"},
    {SIGNATURE(0, "lmgg"), NULL, "a ggml model from before GGUF"},
    {SIGNATURE(0, "tjgg"), NULL, "a ggml model from before GGUF"},
    {SIGNATURE(4, "TFL3"), NULL, "a TensorFlow Lite model"},
    {SIGNATURE(0, ""), ".onnx", "an ONNX model"},
    {SIGNATURE(0, "\x80\2"), ".pkl", "a Python pickle"},
    {SIGNATURE(0, "\x80\3"), ".pickle", "a Python pickle"},
    {SIGNATURE(0, "\x80\4"), NULL, "a Python pickle"},
    {SIGNATURE(0, "\x80\5"), NULL, "a Python pickle"},
    {SIGNATURE(0, "PAR1"), NULL, "a Parquet table"},
    {SIGNATURE(0, "ARROW1"), NULL, "an Arrow table"},
    {SIGNATURE(0, "SQLite format"), NULL, "an SQLite database"},
    {SIGNATURE(0, "\xd0\xcf\x11\xe0"), NULL, "an Excel workbook or another Office file"},
    {SIGNATURE(0, "SIMPLE  ="), NULL, "a FITS file"},
    {SIGNATURE(0, "\x89PNG"), NULL, "a PNG image"},
    {SIGNATURE(0, "\xff\xd8\xff"), NULL, "a JPEG image"},
    {SIGNATURE(0, "GIF8"), NULL, "a GIF image"},
    {SIGNATURE(0, "II*\0"), NULL, "a TIFF image"},
    {SIGNATURE(0, "MM\0*"), NULL, "a TIFF image"},
    {SIGNATURE(8, "WEBP"), NULL, "a WebP image"},
    {SIGNATURE(0, "P5\n"), ".pgm", "a PGM image"},
    {SIGNATURE(0, "P6\n"), ".ppm", "a PPM image"},
    {SIGNATURE(0, ""), ".bmp", "a BMP image"},
    {SIGNATURE(8, "WAVE"), NULL, "a WAV recording"},
    {SIGNATURE(0, "%PDF"), NULL, "a PDF document"},
    {SIGNATURE(0, "\177ELF"), NULL, "a program or a library"},
    {SIGNATURE(0, ""), ".csv", "CSV text"},
    {SIGNATURE(0, ""), ".json", "JSON text"},
};

static bool is_text(const char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if ((unsigned char)bytes[i] < ' ' && (bytes[i] < '\t' || bytes[i] > '\r')) return false;
    return true;
}

/* A protocol buffer whose first field, the version, is a small number, and whose next is a text. */
static bool is_onnx(const char *bytes, size_t count)
{
    return count >= 3 && bytes[0] == 8 && (unsigned char)bytes[1] < 32 && (bytes[2] & 7) == 2;
}

static const char *describe_text(const char *text)
{
    text += strspn(text, " \t\r\n\xef\xbb\xbf");
    if (*text == '{' || *text == '[') return "JSON text";
    if (*text == '<') return "HTML or XML text";
    if (strcspn(text, ",;\t") < strcspn(text, "\r\n")) return "CSV text";
    return text[strspn(text, "0123456789+-.eE \r\n")] ? "plain text" : "a table of numbers as text";
}

static const char *describe(const char *path, const char *bytes, size_t count)
{
    const struct format *end = formats + GPUMAT_LENGTH(formats);
    for (const struct format *known = formats; known < end; known++)
        if (known->length > 0 && known->offset + known->length <= count &&
            memcmp(bytes + known->offset, known->signature, known->length) == 0)
            return known->description;

    const char *extension = path ? strrchr(path, '.') : NULL;
    for (const struct format *known = formats; extension && known < end; known++)
        if (known->extension && strcasecmp(extension, known->extension) == 0)
            return known->description;

    if (is_onnx(bytes, count)) return "an ONNX model";
    return is_text(bytes, count) ? describe_text(bytes) : "binary data of no known format";
}

gpumat_status refuse_other_format(const char *wanted, const char *path, const char *bytes,
                                  size_t count)
{
    char first[GPUMAT_IDENTIFY_BYTES + 1] = "";
    if (count > GPUMAT_IDENTIFY_BYTES) count = GPUMAT_IDENTIFY_BYTES;
    memcpy(first, bytes, count);
    return fail_with(GPUMAT_BAD_FORMAT,
                     "it seems to be %s, not %s; gpumat reads .npy, .mtx, .safetensors and .gguf "
                     "files, and its command also .npz and .gz",
                     describe(path, first, count), wanted);
}
