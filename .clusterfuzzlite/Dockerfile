FROM gcr.io/oss-fuzz-base/base-builder-rust
COPY . $SRC/shakedown
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/shakedown
