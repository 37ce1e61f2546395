// What the components that use a connection have in common.
using UnityEngine;

namespace Hiroba
{
    public abstract class ConnectedBehaviour : MonoBehaviour
    {
        [Tooltip("Empty: the one on this object or above it.")]
        public HirobaConnection Connection;

        /// <summary>Null while this component is disabled.</summary>
        protected Client Client { get; private set; }

        /// <summary>The place to add handlers, and to catch up with the room as it is.</summary>
        protected virtual void Subscribe() { }

        protected virtual void Unsubscribe() { }

        protected void OnEnable()
        {
            if (Connection == null) Connection = GetComponentInParent<HirobaConnection>();
            if (Connection == null)
            {
                Debug.LogError($"Hiroba: set the Connection of {name}'s {GetType().Name}.", this);
                enabled = false;
                return;
            }
            Client = Connection.Client;
            Subscribe();
        }

        protected void OnDisable()
        {
            if (Client != null) Unsubscribe();
            Client = null;
        }
    }
}
