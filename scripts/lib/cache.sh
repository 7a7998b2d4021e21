# shellcheck shell=bash
# What the checks keep between runs, builds and clones. All of it is keyed by content, and any of it
# may be deleted. Source this after setup.sh.

cache=${GPUMAT_TEST_CACHE:-${XDG_CACHE_HOME:-${HOME:-/dev/null}/.cache}/gpumat-tests}
if ! mkdir -p "$cache" 2>/dev/null || [[ ! -w $cache ]]; then
    say "Cannot write to $cache, so using build-cache"
    cache=build-cache
    mkdir -p "$cache"
fi
cache=$(realpath "$cache")

# ccache and gpumat bound their own folders.
find "$cache"/{pocl,standin,tidy} -type f -mtime +30 -delete 2>/dev/null || true

# Paths count from the repository's root, so that any clone and build folder hits. Depend mode spares
# a miss its second run of the preprocessor.
export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1

# cuDSS is in neither the CUDA toolkit nor Debian, so its headers come from NVIDIA's wheel. Without
# pip the build leaves the route out, and says so.
install_cudss_headers() {
    local folder=$cache/cudss pip wheel
    local toolkits=("${CUDAToolkit_ROOT:-}" "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda /opt/cuda /usr)
    if [[ ${CUDSS_ROOT:-} || ! $(ls "${toolkits[@]/%//include/nvrtc.h}" 2>/dev/null) ]]; then return; fi
    if [[ ! -e $folder/include/cudss.h ]] && pip=$(command -v pip3 || command -v pip); then
        say "Installing the headers of cuDSS in $folder"
        wheel=$(mktemp -d)
        if quietly "$pip" install --no-deps --no-cache-dir --target "$wheel" 'nvidia-cudss-cu13==1.0.*'; then
            mkdir -p "$folder" && cp -r "$wheel/nvidia/cu13/include" "$folder"
        else
            say "Could not install them; carrying on without"
        fi
        rm -rf "$wheel"
    fi
    export CUDSS_ROOT=$folder
}
