#!/bin/sh
# resnet.sh RESNET REFERENCE: the example's logits are plain C's, for a narrow, random ResNet-18.
set -eu
resnet=$1 reference=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

best=$(GPUMAT_BACKEND=cpu "$reference" | tail -n 1)
seq -f 'kind %g' 0 9 >labels.txt
"$resnet" --input picture.png --side 36 --labels labels.txt --logits logits.npy >printed.txt
cat printed.txt
GPUMAT_BACKEND=cpu "$reference" logits.npy
sed -n 2p printed.txt | grep "%  kind $best\$"

"$resnet" --input picture.png --model labels.txt 2>&1 | grep labels.txt
