; The source of v1.bin, a kernel binary of format version 1.
.const COUNT = 128

.kernel scale vector
.reg x, i
    arg x, 0
    mov i, 0
again:
    load dst=0, src=x, bytes=COUNT*2
    set_flag mte2, v
    wait_flag mte2, v
    vmuls.f16 dst=0, src=0, value=1.5, count=COUNT
    vcast.i8.f16 dst=256, src=0, count=COUNT, round=floor
    barrier all
    store dst=x, src=256, bytes=COUNT
    add i, i, 1
    blt i, 2, again
    end

.kernel pair mixed
    mmad.f16 dst=0, a=0, b=0, m=16, k=16, n=16
    set_cross group, fix, 3
    end
.vector_part
    wait_cross 3
    end
