;; A shorter way for `call-tool` than the generated bindings', whose module this is added to.
;;
;; They convert a result field by field, which takes longer than a small tool runs. So a call goes to
;; `answer` (see guest.wit) first, and the usual results are laid out here, by the canonical ABI.

(func $call-tool
  (param $name i32) (param $name-length i32) (param $json i32) (param $json-length i32) (result i32)
  (local $answer i32) (local $form i32) (local $result i32)
  (local.set $answer
    (call $answer (local.get $name) (local.get $name-length)
      (call $to-ascii (local.get $json) (local.get $json-length))))
  (local.set $form (i32.load8_u (local.get $answer)))
  (if (i32.eqz (local.get $form))
    (then
      (call $cabi_post_answer (local.get $answer))
      ;; With two empty strings, it only collects the outcome.
      (return
        (call $cubby:plugin/tools@0.1.0#call-tool (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 0)))))

  ;; A `result<output, stop>` of 40 bytes, and then room for one `content`. Zero is `ok`, `none`,
  ;; `false` and `text`. A string is 8 bytes: its address and its length.
  (local.set $result (call $allocate (i32.const 4) (i32.const 128)))
  (v128.store (local.get $result) (v128.const i64x2 0 0))
  (v128.store offset=16 (local.get $result) (v128.const i64x2 0 0))
  (v128.store offset=32 (local.get $result) (v128.const i64x2 0 0))
  (i32.store offset=4 (local.get $result) (i32.add (local.get $result) (i32.const 40)))
  (i32.store offset=8 (local.get $result) (i32.const 1))
  (i64.store offset=44 (local.get $result) (i64.load offset=4 (local.get $answer)))
  (if (i32.eq (local.get $form) (i32.const 2))
    (then
      ;; `structured` is the same string.
      (i32.store8 offset=12 (local.get $result) (i32.const 1))
      (i64.store offset=16 (local.get $result) (i64.load offset=4 (local.get $answer)))))
  (local.get $result))

;; An instance serves one request, so its result is never freed.
(func $after-call-tool (param $result i32))

(func $allocate (param $alignment i32) (param $size i32) (result i32)
  (call $env.cabi_realloc (i32.const 0) (i32.const 0) (local.get $alignment) (local.get $size)))

;; The same JSON, with `\uXXXX` for all that is not ASCII. The engine parses ASCII where it lies, but
;; first turns any other text into UTF-16 and back into UTF-8, a character at a time.
(func $to-ascii (param $json i32) (param $length i32) (result i32 i32)
  (local $growth i32) (local $ascii i32)
  (local.set $growth (call $growth (local.get $json) (i32.add (local.get $json) (local.get $length))))
  ;; Text that would more than double, and by over 8 MiB, might no longer fit the call's memory.
  (if (i32.or
        (i32.eqz (local.get $growth))
        (i32.and
          (i32.gt_u (local.get $growth) (local.get $length))
          (i32.gt_u (local.get $growth) (i32.const 0x800000))))
    (then (return (local.get $json) (local.get $length))))
  (local.set $ascii (call $allocate (i32.const 1) (i32.add (local.get $length) (local.get $growth))))
  (call $escape (local.get $json) (i32.add (local.get $json) (local.get $length)) (local.get $ascii))
  ;; The allocator has no `free` to call, but it takes back all except a byte.
  (drop (call $env.cabi_realloc (local.get $json) (local.get $length) (i32.const 1) (i32.const 1)))
  (local.get $ascii)
  (i32.add (local.get $length) (local.get $growth)))

;; How many bytes `$escape` adds: six for each UTF-16 unit, less the bytes that they replace.
(func $growth (param $at i32) (param $end i32) (result i32)
  (local $bytes v128) (local $byte i32) (local $units i32) (local $replaced i32)
  (loop $blocks
    (if (i32.ge_u (i32.sub (local.get $end) (local.get $at)) (i32.const 16))
      (then
        (local.set $bytes (v128.load (local.get $at)))
        (local.set $replaced (i32.add (local.get $replaced) (i32.popcnt (i8x16.bitmask (local.get $bytes)))))
        (local.set $units
          (i32.add (local.get $units)
            (i32.add
              (i32.popcnt (i8x16.bitmask (i8x16.ge_u (local.get $bytes) (i8x16.splat (i32.const 0xc0)))))
              (i32.popcnt (i8x16.bitmask (i8x16.ge_u (local.get $bytes) (i8x16.splat (i32.const 0xf0))))))))
        (local.set $at (i32.add (local.get $at) (i32.const 16)))
        (br $blocks))))
  (loop $rest
    (if (i32.lt_u (local.get $at) (local.get $end))
      (then
        (local.set $byte (i32.load8_u (local.get $at)))
        (local.set $replaced (i32.add (local.get $replaced) (i32.ge_u (local.get $byte) (i32.const 0x80))))
        (local.set $units
          (i32.add (local.get $units)
            (i32.add (i32.ge_u (local.get $byte) (i32.const 0xc0)) (i32.ge_u (local.get $byte) (i32.const 0xf0)))))
        (local.set $at (i32.add (local.get $at) (i32.const 1)))
        (br $rest))))
  (i32.sub (i32.mul (local.get $units) (i32.const 6)) (local.get $replaced)))

;; The canonical ABI guarantees that a string is valid UTF-8.
(func $escape (param $at i32) (param $end i32) (param $to i32)
  (local $bytes v128) (local $plain i32) (local $code i32) (local $width i32)
  (loop $next
    (if (i32.ge_u (local.get $at) (local.get $end)) (then (return)))
    (local.set $code (i32.load8_u (local.get $at)))
    (if (i32.lt_u (local.get $code) (i32.const 0x80))
      (then
        (if (i32.ge_u (i32.sub (local.get $end) (local.get $at)) (i32.const 16))
          (then
            ;; Copies 16 bytes, and keeps those before the first that is not ASCII.
            (v128.store (local.get $to) (local.tee $bytes (v128.load (local.get $at))))
            (local.set $plain (i32.ctz (i32.or (i8x16.bitmask (local.get $bytes)) (i32.const 0x10000)))))
          (else
            (i32.store8 (local.get $to) (local.get $code))
            (local.set $plain (i32.const 1))))
        (local.set $at (i32.add (local.get $at) (local.get $plain)))
        (local.set $to (i32.add (local.get $to) (local.get $plain)))
        (br $next)))

    ;; A first byte has as many leading ones as the character has bytes.
    (local.set $width (i32.clz (i32.shl (i32.xor (local.get $code) (i32.const 0xff)) (i32.const 24))))
    (local.set $code (i32.and (local.get $code) (i32.shr_u (i32.const 0x7f) (local.get $width))))
    (loop $continuation
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (if (local.tee $width (i32.sub (local.get $width) (i32.const 1)))
        (then
          (local.set $code
            (i32.or (i32.shl (local.get $code) (i32.const 6)) (i32.and (i32.load8_u (local.get $at)) (i32.const 0x3f))))
          (br $continuation))))
    (if (i32.ge_u (local.get $code) (i32.const 0x10000))
      (then
        (local.set $to
          (call $write-unit (local.get $to) (i32.add (i32.shr_u (local.get $code) (i32.const 10)) (i32.const 0xd7c0))))
        (local.set $code (i32.or (i32.and (local.get $code) (i32.const 0x3ff)) (i32.const 0xdc00)))))
    (local.set $to (call $write-unit (local.get $to) (local.get $code)))
    (br $next)))

;; Writes `\uXXXX`, and gives the address after it.
(func $write-unit (param $to i32) (param $unit i32) (result i32)
  ;; A byte for each hexadecimal digit, the first digit lowest.
  (local $digits i32)
  (local.set $digits
    (i32.and (i32.const 0x0f0f0f0f)
      (i32.or
        (i32.or (i32.shr_u (local.get $unit) (i32.const 12)) (i32.and (local.get $unit) (i32.const 0x0f00)))
        (i32.or
          (i32.shl (i32.and (local.get $unit) (i32.const 0xf0)) (i32.const 12))
          (i32.shl (local.get $unit) (i32.const 24))))))
  (i32.store16 (local.get $to) (i32.const 0x755c))
  (v128.store32_lane offset=2 0 (local.get $to)
    (i8x16.swizzle
      (v128.const i8x16 0x30 0x31 0x32 0x33 0x34 0x35 0x36 0x37 0x38 0x39 0x61 0x62 0x63 0x64 0x65 0x66)
      (i32x4.splat (local.get $digits))))
  (i32.add (local.get $to) (i32.const 6)))
