//! Orders a graph's events for a replay. Stamp order will nearly do, but a revisited read is older
//! than its source.

use super::{Graph, Stamp};

impl Graph {
    /// Turns the `order` in which the last run has performed its events into one for this graph.
    #[inline]
    pub fn update_replay_order(&mut self, order: &mut Vec<Stamp>) {
        let kept = std::mem::replace(&mut self.unchanged_events, usize::MAX).min(self.len());
        order.retain(|&it| it < kept);
        if kept > 0 && order.len() == kept {
            order.extend(kept..self.len());
        } else {
            self.order_by_causes(order);
        }
    }

    fn order_by_causes(&self, order: &mut Vec<Stamp>) {
        order.clear();
        let mut done = vec![0; self.threads.len()];
        let mut waiting = Vec::new();
        for stamp in 0..self.len() {
            waiting.push(stamp);
            while let Some(&stamp) = waiting.last() {
                let is_left = |&it: &Stamp| self.events[it].index >= done[self.events[it].thread];
                let event = &self.events[stamp];
                let causes = [self.predecessor(event.thread, event.index), self.input_of(event)];
                if let Some(cause) = causes.into_iter().flatten().find(is_left) {
                    waiting.push(cause);
                } else if waiting.pop().filter(is_left).is_some() {
                    done[event.thread] += 1;
                    order.push(stamp);
                }
            }
        }
    }
}
