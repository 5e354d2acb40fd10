; misaligned: an on-chip address is not a multiple of 32.

.kernel mistake vector
.reg x, offset
    arg x, 0
    load dst=100, src=x, bytes=512
    end

.kernel fixed vector
.reg x, offset
    arg x, 0
    load dst=128, src=x, bytes=512
    end
