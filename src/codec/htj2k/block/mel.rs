//! The MEL stream: an adaptive run-length code for yes-or-no events.
//!
//! The state selects a number `x`. A one bit stands for `2^x` times "no" and raises the state. A
//! zero bit and a count in `x` bits stand for that many "no" and a "yes", and lower it. Bits fill
//! bytes from the top, and the byte after an `FF` has only seven.

/// The number `x` of each state.
const RUN_BITS: [u32; 13] = [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5];
const LAST_STATE: usize = RUN_BITS.len() - 1;
/// A zero bit and the longest count.
const LONGEST_CODE: u32 = 1 + RUN_BITS[LAST_STATE];

pub(super) struct MelReader<'a> {
    /// In reverse order.
    bytes: &'a [u8],
    /// The lowest `count` are unread.
    bits: u32,
    count: u32,
    after_ff: bool,
    state: usize,
}

impl<'a> MelReader<'a> {
    pub fn new(reversed: &'a [u8]) -> Self {
        Self { bytes: reversed, bits: 0, count: 0, after_ff: false, state: 0 }
    }

    /// The next event. `run` holds what is left of the last run, and starts as 0. It is the
    /// caller's, so that it can stay in a register while the rest of the reader does not.
    #[inline(always)]
    pub fn event(&mut self, run: &mut u32) -> bool {
        if *run == 0 {
            *run = self.next_run();
        }
        let yes = *run == 1;
        *run = run.saturating_sub(2);
        yes
    }

    /// Twice the number of "no", plus one if a "yes" follows them.
    #[inline(always)]
    fn next_run(&mut self) -> u32 {
        if self.count < LONGEST_CODE {
            let byte = self.bytes.split_off_last().map_or(0xFF, |&byte| u32::from(byte));
            let width = 8 - u32::from(self.after_ff);
            self.bits = self.bits << width | byte & ((1 << width) - 1);
            self.count += width;
            self.after_ff = byte == 0xFF;
        }
        let x = RUN_BITS[self.state];
        self.count -= 1;
        if self.bits >> self.count & 1 == 1 {
            self.state = (self.state + 1).min(LAST_STATE);
            2 << x
        } else {
            self.state = self.state.saturating_sub(1);
            self.count -= x;
            (self.bits >> self.count & ((1 << x) - 1)) << 1 | 1
        }
    }
}

#[derive(Default)]
pub(super) struct MelWriter {
    pub bytes: Vec<u8>,
    /// The lowest `count` are unwritten.
    bits: u32,
    count: u32,
    state: usize,
    run: u32,
}

impl MelWriter {
    pub fn restart(&mut self) {
        self.bytes.clear();
        (self.bits, self.count, self.state, self.run) = (0, 0, 0, 0);
    }

    #[inline(always)]
    fn put(&mut self, bits: u32, count: u32) {
        self.bits = self.bits << count | bits;
        self.count += count;
        if self.count >= 8 {
            self.count -= 8;
            let byte = (self.bits >> self.count) as u8;
            self.bytes.push(byte);
            self.bits &= (1 << self.count) - 1;
            // A zero bit on top of the next byte, which leaves it seven.
            self.count += u32::from(byte == 0xFF);
        }
    }

    #[inline(always)]
    pub fn no(&mut self, times: u32) {
        self.run += times;
        while self.run >> RUN_BITS[self.state] > 0 {
            self.run -= 1 << RUN_BITS[self.state];
            self.state = (self.state + 1).min(LAST_STATE);
            self.put(1, 1);
        }
    }

    #[inline(always)]
    pub fn yes(&mut self) {
        self.put(self.run, 1 + RUN_BITS[self.state]);
        (self.state, self.run) = (self.state.saturating_sub(1), 0);
    }

    #[inline(always)]
    pub fn event(&mut self, yes: bool) {
        if yes { self.yes() } else { self.no(1) }
    }

    /// An event for each bit of `asked`, from the lowest: whether `yes` has that bit too.
    #[inline(always)]
    pub fn events(&mut self, mut asked: u64, mut yes: u64) {
        yes &= asked;
        while yes != 0 {
            let so_far = yes ^ (yes - 1);
            self.no((asked & so_far).count_ones() - 1);
            self.yes();
            asked &= !so_far;
            yes &= !so_far;
        }
        self.no(asked.count_ones());
    }

    /// Ends the last run. Returns the partly filled last byte and the mask of its used bits.
    pub fn finish(&mut self) -> (u8, u8) {
        if self.run > 0 {
            self.put(1, 1);
        }
        ((self.bits << (8 - self.count)) as u8, !(0xFF >> self.count))
    }
}
