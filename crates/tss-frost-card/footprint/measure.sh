#!/bin/sh
# Links the applet for a Cortex-M target, with no std and no allocator, and prints its size in bytes.
set -eu
target=${1:-thumbv7em-none-eabi}
here=$(cd "$(dirname "$0")" && pwd)
out=${CARGO_TARGET_DIR:-$here/../../../target}/footprint

built=$(CARGO_PROFILE_RELEASE_OPT_LEVEL=s cargo build --manifest-path "$here/../Cargo.toml" --locked \
    --release --target "$target" --target-dir "$out" --message-format json-render-diagnostics)
libraries=$out/$target/release
# The directory of each dependency, as arguments for rustc.
echo "$built" | grep -oE '"[^"]*\.(rmeta|so|dylib)"' | sed 's/^"/-L/; s|/[^/]*$||' >"$out/search"
rustc "$here/firmware.rs" --edition 2024 --target "$target" -C opt-level=s -C lto \
    -C codegen-units=1 --emit asm,link --out-dir "$libraries" "@$out/search" \
    --extern tss_frost_card="$libraries/libtss_frost_card.rlib"

size -A "$libraries/firmware" | awk '/^\.(text|rodata) / { sum += $2 } END { print "code:", sum }'

# The unwinding directives give each function's frame, and the stack is the deepest chain of direct
# calls. That leaves out the coprocessor, and the compiler's own routines such as memcpy.
awk '
    function depth(name,    callees, count, deepest, i, below) {
        if (name in known) return known[name]
        if (entered[name]++) { print "recursion in " name; exit 1 }
        count = split(calls[name], callees, " ")
        for (i = 1; i <= count; i++) if ((below = depth(callees[i])) > deepest) deepest = below
        return known[name] = frame[name] + deepest
    }
    /^[A-Za-z_][^ \t]*:/ { name = substr($1, 1, length($1) - 1) }
    $1 == ".save" { frame[name] += 4 * (NF - 1) }
    $1 == ".vsave" { frame[name] += 8 * (NF - 1) }
    $1 == ".pad" { frame[name] += substr($2, 2) }
    $1 ~ /^b/ && $2 ~ /^(_|OUTLINED)/ { calls[name] = calls[name] " " $2 }
    $1 == ".size" && $2 == "STATE," { print "state:", $3 }
    END {
        print "stack to install:", depth("install")
        print "stack for a command:", depth("process")
    }
' "$libraries/firmware.s"
