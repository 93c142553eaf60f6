//! Calls of the form `clGet...Info(object, name, size, value, size_ret)`, and answering them.

use super::call::Call;
use super::kind::{self, Kind};
use super::pointers::{Out, OutList, place_for};
use opencl_sys::{CL_INVALID_VALUE, CL_SUCCESS};

/// What the application asks, and where it wants the answer.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub name: u32,
    pub value: OutList<'a, u8>,
    pub size_ret: Out<'a, usize>,
}

impl<'a> Call<'a> {
    /// Returns the query, if the call is one.
    pub fn query(&self) -> Option<Query<'a>> {
        Some(Query {
            name: self.get::<kind::QueryName>()?,
            value: self.get::<kind::QueryValue>()?,
            size_ret: self.get::<kind::SizeOut>()?,
        })
    }

    /// Asks the driver for the size of its own answer to the query. The error is its status.
    pub fn size_of_answer(&self) -> Result<usize, i32> {
        if self.query().is_none() {
            return Err(CL_INVALID_VALUE);
        }
        let mut size = 0usize;
        let size_alone = [
            (Kind::QuerySize, 0),
            (Kind::QueryValue, 0),
            (Kind::SizeOut, place_for(&mut size) as u64),
        ];
        // SAFETY: a query changes nothing, and the place for the size outlives the call.
        match unsafe { self.with_words(&size_alone, |call| call.ask_driver()) } {
            CL_SUCCESS => Ok(size),
            status => Err(status),
        }
    }

    /// Answers the query in the driver's place, and like the driver fails if there is no room.
    pub fn answer_query(&self, bytes: &[u8]) {
        let Some(query) = self.query() else {
            return;
        };
        if !query.value.is_null() && query.value.capacity() < bytes.len() {
            self.refuse(CL_INVALID_VALUE);
            return;
        }
        query.value.write(bytes);
        query.size_ret.set(bytes.len());
        self.answer(CL_SUCCESS as u64);
    }
}
