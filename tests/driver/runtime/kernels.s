; Small kernels that make the runtime's behaviour visible. Each takes a pointer and a number.

; Adds the number to the int32 at the pointer.
.kernel bump vector
.reg p, n, x
    arg p, 0
    arg n, 1
    ld_gm.i32 x, p
    add x, x, n
    st_gm.i32 p, x
    end

; Takes at least that many cycles.
.kernel spin vector
.reg n, i
    arg n, 1
    mov i, 0
again:
    add i, i, 1
    blt i, n, again
    end

; Doubles the 16 fp16 values at the pointer.
.kernel twice vector
.reg p
    arg p, 0
    load dst=0, src=p, bytes=32
    set_flag mte2, v, 0
    wait_flag mte2, v, 0
    vadd.f16 dst=0, src0=0, src1=0, count=16
    set_flag v, mte3, 0
    wait_flag v, mte3, 0
    store dst=p, src=0, bytes=32
    end

.kernel vector_trap vector
    trap 7
    end

.kernel cube_trap cube
    trap 8
    end

.kernel stuck vector
    wait_flag mte2, v, 0
    end
