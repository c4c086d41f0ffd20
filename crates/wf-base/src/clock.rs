//! Measuring time for a deadline.

use std::time::{Duration, Instant};

/// A longer gap between two readings means that this process was suspended.
const LONGEST_GAP: Duration = Duration::from_millis(250);

/// Counts only the time during which this process was running, so that Ctrl-Z or a closed lid
/// uses up no deadline. It has to be read several times a second.
#[derive(Debug)]
pub struct Stopwatch {
    last_reading: Instant,
    awake: Duration,
}

impl Stopwatch {
    /// A stopwatch at zero.
    pub fn start() -> Self {
        Self { last_reading: Instant::now(), awake: Duration::ZERO }
    }

    /// The time since the start, without the time spent suspended.
    pub fn elapsed(&mut self) -> Duration {
        self.read_at(Instant::now())
    }

    fn read_at(&mut self, now: Instant) -> Duration {
        self.awake += LONGEST_GAP.min(now - self.last_reading);
        self.last_reading = now;
        self.awake
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suspension_hardly_counts() {
        let mut stopwatch = Stopwatch::start();
        let start = stopwatch.last_reading;
        let tick = Duration::from_millis(25);
        assert_eq!(stopwatch.read_at(start + tick), tick);
        assert_eq!(stopwatch.read_at(start + Duration::from_secs(3600)), tick + LONGEST_GAP);
    }
}
