#include "remote/order.h"

#include "remote/parcel.h"

#include <inttypes.h>
#include <stdlib.h>

const char STEP_VERB[] = "run-step";

// Raise it when an order or a reply changes.
constexpr int STEP_FORMAT = 3;

static const char BEAT[] = "forge-beat ", REPLY[] = "forge-reply ";

static Bytes release() {
    return bytes_view(text_format("%s %d %zu", FORGE_VERSION, STEP_FORMAT, sizeof(Run)));
}

Bytes order_seal(const Order *order) {
    Bytes parcel = {};
    parcel_add(&parcel, release());
    parcel_add(&parcel, (Bytes){(char *)&order->terms, sizeof order->terms, 0});
    parcel_add(&parcel, bytes_view(order->folder));
    parcel_add(&parcel, bytes_view(order->store));
    parcel_add_words(&parcel, order->words);
    parcel_add_words(&parcel, order->added);
    parcel_add_words(&parcel, order->environment);
    parcel_add(&parcel, order->files);
    return parcel_seal(parcel);
}

bool order_open(Bytes sealed, Order *order) {
    Bytes rest;
    if (!parcel_open(sealed, &rest) || !bytes_equal(parcel_take(&rest), release()) ||
        !parcel_take_into(&rest, &order->terms, sizeof order->terms))
        return false;
    order->folder = parcel_take(&rest).data;
    order->store = parcel_take(&rest).data;
    order->words = parcel_take_words(&rest);
    order->added = parcel_take_words(&rest);
    order->environment = parcel_take_words(&rest);
    order->files = parcel_take(&rest);
    return order->files.data && order->words.count && order->terms.kind < STAGE_KINDS;
}

Bytes beat_line(const char *node, uint64_t resident) {
    return bytes_view(text_format("\n%s%" PRIu64 " %s\n", BEAT, resident, node));
}

Bytes reply_seal(const Reply *reply) {
    Bytes parcel = {}, text = {};
    parcel_add(&parcel, (Bytes){(char *)&reply->end, sizeof reply->end, 0});
    parcel_add(&parcel, (Bytes){(char *)&reply->run, sizeof reply->run, 0});
    const Bytes parts[] = {reply->out, reply->err, reply->files, reply->other_inputs};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parcel_add(&parcel, parts[i]);
    Bytes sealed = parcel_seal(parcel);
    bytes_format(&text, "\n%s%zu\n", REPLY, sealed.size);
    bytes_append(&text, bytes_text(sealed), sealed.size);
    return text;
}

static bool reply_open(Bytes sealed, Reply *reply) {
    Bytes rest;
    if (!parcel_open(sealed, &rest) || !parcel_take_into(&rest, &reply->end, sizeof reply->end) ||
        !parcel_take_into(&rest, &reply->run, sizeof reply->run))
        return false;
    Bytes *parts[] = {&reply->out, &reply->err, &reply->files, &reply->other_inputs};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = parcel_take(&rest);
    return reply->other_inputs.data && reply->end < STEP_CANCELLED;
}

void listener_take(Listener *listener, Bytes news) {
    Bytes *text = &listener->text;
    bytes_append(text, bytes_text(news), news.size);
    for (char *end; !listener->has_reply && (end = memchr(text->data + listener->taken, '\n',
                                                          text->size - listener->taken));) {
        char *line = text->data + listener->taken, *rest;
        size_t next = (size_t)(end + 1 - text->data);
        if ((rest = text_after(line, REPLY))) {
            Bytes sealed = {end + 1, text->size - next, 0};
            listener->has_reply =
                sealed.size >= strtoull(rest, nullptr, 10) && reply_open(sealed, &listener->reply);
            return;
        }
        if ((rest = text_after(line, BEAT))) {
            listener->resident = strtoull(rest, &rest, 10);
            if (rest < end)
                TEXT_STORE(listener->node, text_copy(rest + 1, (size_t)(end - rest - 1)));
        }
        listener->taken = next;
    }
}
