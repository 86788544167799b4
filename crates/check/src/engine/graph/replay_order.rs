//! Orders a graph's events for a replay. Stamp order will nearly do, but a revisited read is older
//! than its source.

use super::{Graph, Stamp};

impl Graph {
    /// Turns the `order` of the last replay into one for this graph.
    #[inline]
    pub fn update_replay_order(&mut self, order: &mut Vec<Stamp>) {
        let kept = std::mem::replace(&mut self.unchanged_events, self.events.len());
        if kept == 0 {
            return self.order_by_causes(order);
        }
        order.retain(|&it| it < kept);
        order.extend(kept..self.len());
    }

    /// Gives `order` with the last event as early as it can come. A load of an old value is then made
    /// while that is the latest, as it would be in a schedule.
    pub fn hasten_last_event(&self, order: &[Stamp], hastened: &mut Vec<Stamp>) {
        let start = order.iter().rposition(|&it| self.events[it].is_fixed).map_or(0, |it| it + 1);
        let (fixed, open) = order.split_at(start);
        hastened.clear();
        hastened.extend(fixed);
        if let Some(last) = self.len().checked_sub(1) {
            let is_cause = self.causes_of(last);
            hastened.extend(open.iter().filter(|&&it| is_cause(&self.events[it])));
            hastened.extend(open.iter().filter(|&&it| !is_cause(&self.events[it])));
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
